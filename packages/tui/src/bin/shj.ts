#!/usr/bin/env node
import { useCompileCache } from "./compile-cache.ts";

useCompileCache();
void import("../cli/launch.ts");
