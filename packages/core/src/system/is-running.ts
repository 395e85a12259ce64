import { errorCode } from "../conventions.ts";

/** Whether a process has this id now, whoever owns it. */
export function isRunning(pid: number): boolean {
  try {
    return pid > 0 && process.kill(pid, 0);
  } catch (error) {
    return errorCode(error) === "EPERM";
  }
}
