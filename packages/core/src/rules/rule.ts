/** What a rule says when its condition holds. */
export interface Offer<Data = undefined> {
  /** A short question: "Resolve conflicts?" */
  readonly title: string;
  /** Why it is there: "2 files have conflicts: a.ts, b.ts". */
  readonly reason: string;
  /**
   * Names the condition. A dismissed offer stays away until the rule stops giving its key. Offers
   * made at the same time need different keys.
   */
  readonly key?: string;
  /** What running it needs. */
  readonly data?: Data;
}

/** A pure, synchronous function from facts to offers. */
export interface Rule<Id extends string = string, F = never, Data = unknown> {
  readonly id: Id;
  /** Gives nothing when the condition does not hold. */
  readonly evaluate: (facts: F) => Offer<Data> | readonly Offer<Data>[] | undefined;
}

/** An offer, with the rule that made it. */
export interface Suggestion<Id extends string = string, Data = unknown> {
  readonly id: Id;
  readonly key: string;
  readonly title: string;
  readonly reason: string;
  readonly data: Data;
}

/** The suggestions that some rules can give: a union that narrows on `id`. */
export type SuggestionOf<R> = R extends Rule<infer Id, never, infer Data> ? Suggestion<Id, Data> : never;

/** The facts that satisfy all of some rules. */
export type FactsOf<R extends Rule> = R["evaluate"] extends (facts: infer F) => unknown ? F : never;

/** Makes a rule. Annotate the `facts` parameter; the rest is inferred. */
export function defineRule<const Id extends string, F, Data = undefined>(
  id: Id,
  evaluate: (facts: F) => Offer<Data> | readonly Offer<Data>[] | undefined,
): Rule<Id, F, Data> {
  return { id, evaluate };
}

/** The suggestions of `rules`, in their order. What a rule throws is thrown, as a unit test wants. */
export function suggest<R extends Rule>(rules: readonly R[], facts: FactsOf<R>): SuggestionOf<R>[] {
  return rules.flatMap(({ id, evaluate }) =>
    // `condition && offer` is how plain JavaScript says "nothing".
    [evaluate(facts as never) || []].flat().map(({ title, reason, key = "", data }) => {
      if (typeof title !== "string" || typeof reason !== "string")
        throw new TypeError(`An offer of "${id}" needs a title and a reason, and cannot be a promise`);
      return { id, key, title, reason, data } as SuggestionOf<R>;
    }),
  );
}
