import { enableCompileCache } from "node:module";
import { cachePath } from "./paths.ts";

/** The files that load after this call are compiled once and kept. */
export function useCompileCache(): void {
  enableCompileCache(cachePath("compiled"));
}
