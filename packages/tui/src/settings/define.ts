// How features declare settings. Every key has a default and a description, which the docs are made from.
import * as z from "zod/mini";

/** A key with a default. */
export function setting<T extends z.ZodMiniType>(
  type: T,
  fallback: z.core.util.NoUndefined<z.output<T>>,
  description: string,
): z.ZodMiniDefault<T> {
  return z._default(type, fallback).check(z.describe(description));
}

/** A key that may be left unset. */
export function optional<T extends z.ZodMiniType>(type: T, description: string): z.ZodMiniOptional<T> {
  return z.optional(type).check(z.describe(description));
}

/** A `[table]` that may be left out, and that refuses unknown keys. */
export function table<Shape extends z.core.$ZodLooseShape>(
  shape: Shape,
): z.ZodMiniPrefault<z.ZodMiniObject<Shape, z.core.$strict>> {
  return z.prefault(z.strictObject(shape), {} as never);
}
