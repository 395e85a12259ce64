import { cachePath } from "./paths.js";

/** From Node 22 on, the files that load after this call are compiled once and kept. */
export function useCompileCache(): void {
  const { enableCompileCache } = process.getBuiltinModule("node:module") as {
    enableCompileCache?: (folder: string) => unknown;
  };
  enableCompileCache?.(cachePath("compiled"));
}
