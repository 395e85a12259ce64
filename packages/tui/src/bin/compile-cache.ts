import { enableCompileCache } from "node:module";
import { join } from "node:path";
import { userFolder } from "@shijimi/core/system";

/** The files that load after this call are compiled once and kept. */
export function useCompileCache(): void {
  enableCompileCache(join(userFolder("cache"), "compiled"));
}
