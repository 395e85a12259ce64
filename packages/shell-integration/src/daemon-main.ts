// The program that a TerminalClient starts, unless it is given another.
import { runDaemon } from "./terminal/daemon/daemon.ts";

void runDaemon();
