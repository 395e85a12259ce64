import { errorMessage, ShijimiError } from "../conventions.ts";
import { Emitter } from "../emitter.ts";
import { type FactsOf, type Rule, suggest, type Suggestion, type SuggestionOf } from "./rule.ts";

/** Options of {@link SuggestionEngine}. */
export interface SuggestionEngineOptions<R extends Rule> {
  /** Highest priority first. */
  readonly rules: readonly R[];
  /** What is known at the start. */
  readonly facts: NoInfer<FactsOf<R>>;
}

/** Events of {@link SuggestionEngine}. */
export interface SuggestionEngineEvents<R extends Rule> {
  /** The list would look different. */
  change: [suggestions: readonly SuggestionOf<R>[]];
  /** A rule or a listener threw. The others go on, and it is tried again at the next update. */
  error: [error: ShijimiError<"rule-failed" | "listener-failed">];
}

const identity = ({ id, key }: Pick<Suggestion, "id" | "key">): string => `${id}\0${key}`;
const look = (suggestion: Suggestion): string =>
  `${identity(suggestion)}\0${suggestion.title}\0${suggestion.reason}`;

/** Keeps the newest facts and the user's dismissals, and says when the suggestions change. */
export class SuggestionEngine<R extends Rule> extends Emitter<SuggestionEngineEvents<R>> {
  readonly #rules: readonly R[];
  #facts: FactsOf<R>;
  #dismissed = new Set<string>();
  #suggestions: readonly SuggestionOf<R>[] = [];

  constructor({ rules, facts }: SuggestionEngineOptions<R>) {
    super();
    const ids = new Set<string>();
    for (const { id } of rules) {
      if (ids.has(id)) throw new RangeError(`Two rules have the id "${id}"`);
      ids.add(id);
    }
    this.#rules = rules;
    this.#facts = { ...(facts as object) } as FactsOf<R>;
    // No listener exists yet, so the first failures are reported once the caller could add one.
    const errors = this.#evaluate();
    void Promise.resolve().then(() => this.#report(errors));
  }

  /** The newest facts. */
  get facts(): FactsOf<R> {
    return this.#facts;
  }

  /** What to show, highest priority first. */
  get suggestions(): readonly SuggestionOf<R>[] {
    return this.#suggestions;
  }

  /** Replaces the named facts and keeps the rest. */
  update(facts: Partial<FactsOf<R>>): void {
    this.#facts = { ...(this.#facts as object), ...facts } as FactsOf<R>;
    this.#report(this.#evaluate());
  }

  /** Hides a suggestion for as long as its condition lasts. */
  dismiss(suggestion: Pick<Suggestion, "id" | "key">): void {
    this.#dismissed.add(identity(suggestion));
    this.#report(this.#evaluate());
  }

  #evaluate(): ShijimiError<"rule-failed">[] {
    const errors: ShijimiError<"rule-failed">[] = [];
    const offered = this.#rules.flatMap((rule) => {
      try {
        return suggest<R>([rule], this.#facts);
      } catch (cause) {
        const message = `The rule "${rule.id}" failed: ${errorMessage(cause)}`;
        errors.push(new ShijimiError("rule-failed", message, { cause }));
        return [];
      }
    });
    this.#dismissed = new Set(offered.map(identity).filter((name) => this.#dismissed.has(name)));
    const before = this.#suggestions.map(look).join("\n");
    this.#suggestions = offered.filter((suggestion) => !this.#dismissed.has(identity(suggestion)));
    if (this.#suggestions.map(look).join("\n") !== before) this.emit("change", this.#suggestions);
    return errors;
  }

  #report(errors: readonly ShijimiError<"rule-failed">[]): void {
    for (const error of errors) this.emit("error", error);
  }
}
