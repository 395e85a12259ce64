// Runs the command line.
import { errorCode, errorMessage, printable } from "@shijimi/core";
import { createProgram } from "./program.ts";

// A reader that has seen enough, such as `head`, is no error.
process.stdout.on("error", (error) => process.exit(errorCode(error) === "EPIPE" ? 0 : 1));

createProgram()
  .parseAsync()
  .catch((error: unknown) => {
    process.stderr.write(`shj: ${printable(errorMessage(error))}\n`, () => process.exit(1));
  });
