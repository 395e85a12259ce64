import type { Command, Feature } from "./feature.ts";

/** Finds commands by key and by name. */
export class CommandTable {
  readonly features: readonly Feature[];
  readonly all: readonly Command[];
  /** Context, then key sequence. */
  readonly #keys = new Map<string, Map<string, Command>>();
  readonly #names = new Map<string, Command>();

  constructor(features: readonly Feature[]) {
    this.features = features;
    this.all = features.flatMap(({ commands }) => commands);
    const claim = (table: Map<string, Command>, name: string, command: Command): void => {
      const other = table.get(name);
      if (other) throw new RangeError(`"${other.title}" and "${command.title}" both claim ${name}`);
      table.set(name, command);
    };
    for (const command of this.all) {
      for (const name of command.names ?? []) claim(this.#names, name, command);
      for (const [context, sequences] of Object.entries(command.keys ?? {})) {
        const table = this.#keys.getOrInsertComputed(context, () => new Map());
        for (const sequence of sequences) claim(table, sequence, command);
      }
    }
  }

  /** The commands on a key sequence, in the order of `contexts`. */
  bound(contexts: readonly string[], sequence: string): Command[] {
    return contexts.flatMap((context) => this.#keys.get(context)?.get(sequence) ?? []);
  }

  /** The keys that can follow `prefix`, each with its command's title or, if more keys follow it, its feature's. */
  following(
    contexts: readonly string[],
    prefix: string,
    available: (command: Command) => boolean,
  ): Map<string, string> {
    const titles = new Map<string, string>();
    for (const [sequence, command] of contexts.flatMap((context) => [...(this.#keys.get(context) ?? [])])) {
      if (!sequence.startsWith(`${prefix} `) || !available(command)) continue;
      const [key = "", ...rest] = sequence.slice(prefix.length + 1).split(" ");
      const group = rest.length > 0 && this.features.find(({ commands }) => commands.includes(command));
      if (!titles.has(key)) titles.set(key, group ? `${group.title}…` : command.title);
    }
    return titles;
  }

  /** Splits what was typed after `:` into a command and its argument. The longest name wins. */
  parse(line: string): { command: Command; argument: string } | undefined {
    for (const words of [/^(\S+) +(\S+)(?: +(.*))?$/, /^(\S+)()(?: +(.*))?$/]) {
      const [, first, second, argument = ""] = words.exec(line.trim()) ?? [];
      const command = this.#names.get(`${first} ${second}`.trimEnd());
      if (command) return { command, argument };
    }
    return undefined;
  }
}
