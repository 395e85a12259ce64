import * as fc from "fast-check";
import { expect, it } from "vitest";
import { Pacer } from "../../src/agent/pacer.ts";

it("shows a growing reply in small steps of whole characters, and catches up after its turn", async () => {
  const piece = fc.tuple(fc.constantFrom("a", "🙂", "語\n"), fc.nat(5000));
  await fc.assert(
    fc.property(fc.array(piece, { minLength: 1, maxLength: 6 }), (pieces) => {
      const pacer = new Pacer();
      let [entry, shown] = [{ id: 1, type: "reply", text: "" }, ""];
      const frame = (streaming) => {
        if (shown) {
          pacer.advance(entry, streaming, true);
          expect(pacer.shown(entry).text).toBe(shown);
        }
        const more = pacer.advance(entry, streaming);
        const { text } = pacer.shown(entry);
        expect(text.length - shown.length).toBeLessThan(4098);
        expect([text.startsWith(shown), entry.text.startsWith(text), text.isWellFormed()]).not.toContain(
          false,
        );
        shown = text;
        return more;
      };
      for (const [text, times] of pieces) {
        entry = { ...entry, text: entry.text + text.repeat(times) };
        frame(true);
      }
      while (frame(false));
      expect(shown).toBe(entry.text);
    }),
  );
});

it("shows a finished reply at once", () => {
  const [pacer, entry] = [new Pacer(), { id: 1, type: "reply", text: "a".repeat(100_000) }];
  expect([pacer.advance(entry, false), pacer.shown(entry)]).toEqual([false, entry]);
});
