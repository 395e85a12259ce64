import type { CommandFailure } from "@shijimi/core";
import type { TerminalInfo } from "@shijimi/shell-integration/terminal";
import type { App } from "../app/app.ts";

const sameItems = <T>(a: readonly T[], b: readonly T[]): boolean =>
  a.length === b.length && a.every((item, index) => item === b[index]);

/** Turns the terminals into the `failures` and `waitingAgents` facts, and publishes only a change. */
export class TerminalFacts {
  readonly #app: App;
  #failures: readonly CommandFailure[] = [];
  #waiting = "[]";

  constructor(app: App) {
    this.#app = app;
  }

  /** `shownId` is the terminal that the user can see. */
  update(infos: readonly TerminalInfo[], shownId: string | undefined): void {
    const now: CommandFailure[] = infos.flatMap(({ failure }) => failure ?? []);
    const kept = this.#failures.filter((failure) => now.includes(failure));
    const failures = [...now.filter((failure) => !kept.includes(failure)), ...kept];
    const waitingAgents = infos
      .filter(({ id, activity }) => activity.state === "waiting" && id !== shownId)
      .map(({ id, name, activity }) => ({ terminalId: id, name: activity.agent ?? name }));
    const waiting = JSON.stringify(waitingAgents);
    if (waiting === this.#waiting && sameItems(failures, this.#failures)) return;
    [this.#failures, this.#waiting] = [failures, waiting];
    this.#app.suggestions.update({ failures, waitingAgents });
  }
}
