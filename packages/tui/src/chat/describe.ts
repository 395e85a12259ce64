// Words that the tab and `shj chat` share.
import type { Citation, LineRange, ModelRequest, Pin } from "@shijimi/core/chat";

const span = ({ start, end }: LineRange): string => (end > start ? `${start}-${end}` : `${start}`);

export const citationLabel = ({ path, lines }: Citation): string => `${path}:${span(lines)}`;

export const pinLabel = (pin: Pin): string =>
  "commit" in pin ? pin.commit.slice(0, 7) : pin.path + (pin.lines ? `:${span(pin.lines)}` : "");

/** Each part of a request, under its role. */
export const requestParts = ({ system, messages }: ModelRequest): { role: string; content: string }[] => [
  { role: "system", content: system },
  ...messages,
];
