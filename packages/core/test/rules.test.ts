import { builtInRules, defineRule, suggest, SuggestionEngine } from "@shijimi/core";
import { describe, expect, it, vi } from "vitest";

const range = { start: { line: 0, character: 0 }, end: { line: 0, character: 1 } };
const problem = (severity) => ({ path: "/p/a.ts", range, severity, message: "m" });
const failure = (terminalId, command = "npm test") => ({ terminalId, command, exitCode: 1, output: "" });
const branch = { name: "topic", defaultBranch: "main", ahead: 2 };
const pr = { number: 7, title: "Add it", head: "abc", failingChecks: [], unresolvedThreads: [] };
const titles = (facts) => suggest(builtInRules, facts).map(({ title }) => title);

describe("the built-in rules", () => {
  it.each([
    [{}, []],
    [{ conflicts: [], failures: [], diagnostics: [problem("warning")], heldBack: [] }, []],
    [{ diagnostics: [problem("error")] }, ["Fix 1 error?"]],
    [{ branch, pullRequest: null }, ["Create a pull request?"]],
    [{ branch }, []],
    [{ branch: { ...branch, ahead: 0 }, pullRequest: null }, []],
    [{ branch, pullRequest: pr }, ["Switch to review mode?"]],
    [{ branch, pullRequest: pr, reviewing: 7 }, ["Have AI review this PR?"]],
  ])("%j suggests %j", (facts, expected) => expect(titles(facts)).toEqual(expected));

  it("come in priority order, each with its reason", () => {
    const all = suggest(builtInRules, {
      heldBack: ["hooks"],
      waitingAgents: [{ terminalId: "2", name: "Claude" }],
      pullRequest: { ...pr, failingChecks: [{ name: "lint" }], unresolvedThreads: ["a", "b"] },
      reviewing: 8,
      diagnostics: [problem("error"), problem("error")],
      failures: [failure("1")],
      conflicts: ["a", "b", "c", "d", "e"],
      proposedFix: { id: "1", summary: "Use +" },
    });
    expect(all.map(({ id, title, reason }) => `${id} | ${title} | ${reason}`)).toEqual([
      "apply-fix | Apply the proposed fix? | Use +",
      "resolve-conflicts | Resolve conflicts? | Conflicts in a, b, c and 2 more",
      "investigate-failure | Investigate the failure? | `npm test` exited with 1",
      "fix-errors | Fix 2 errors? | Language servers report errors in 1 file",
      "review-pr | Switch to review mode? | #7 is open: Add it",
      "ai-review | Have AI review this PR? | Diff mode shows #8",
      "investigate-checks | Investigate failing checks? | Failing on #7: lint",
      "address-comments | Address 2 review comments? | #7 has 2 unresolved threads",
      "agent-waiting | Claude is waiting for you | It needs input in another terminal",
      "trust-workspace | Trust this workspace? | Held back: hooks",
    ]);
  });
});

describe("the engine", () => {
  it("keeps a failure dismissed until a command succeeds in that terminal", () => {
    const engine = new SuggestionEngine({ rules: builtInRules, facts: { failures: [failure("1")] } });
    const keys = () => engine.suggestions.map(({ key }) => key);
    engine.dismiss(engine.suggestions[0]);
    engine.update({ failures: [failure("2"), failure("1", "make")] });
    expect(keys()).toEqual(["2"]);
    engine.update({ failures: [] });
    engine.update({ failures: [failure("1")] });
    expect(keys()).toEqual(["1"]);
  });

  it("reports only visible changes, and always holds the newest data", () => {
    const engine = new SuggestionEngine({ rules: builtInRules, facts: {} });
    const change = vi.fn();
    engine.on("change", change);
    engine.update({ failures: [failure("1")] });
    engine.update({ failures: [{ ...failure("1"), output: "more" }] });
    expect(change).toHaveBeenCalledTimes(1);
    expect(engine.suggestions[0].data.output).toBe("more");
  });

  it("isolates a rule that throws", async () => {
    const broken = defineRule("broken", (facts) => facts.missing.length);
    const todo = defineRule("todo", ({ todos }) => ({ title: `Do ${todos}?`, reason: "counted" }));
    const engine = new SuggestionEngine({ rules: [broken, todo], facts: { todos: 3 } });
    const error = await new Promise((resolve) => engine.on("error", resolve));
    expect(error).toMatchObject({ code: "rule-failed", message: expect.stringContaining('"broken"') });
    expect(engine.suggestions).toMatchObject([{ id: "todo", title: "Do 3?" }]);
  });

  it("refuses two rules with one id", () => {
    expect(() => new SuggestionEngine({ rules: [builtInRules[0], builtInRules[0]], facts: {} })).toThrow(
      /apply-fix/,
    );
  });
});
