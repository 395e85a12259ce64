// C0 and C1 controls but for tab and newline, and the overrides that reorder text on screen.
const UNSAFE = /[\0-\x08\x0b-\x1f\x7f-\x9f\u2028\u2029\u202a-\u202e\u2066-\u2069]/g;
const CONTROL_PICTURES = 0x2400;

/**
 * Makes outside text safe to write to a terminal: each control character becomes one visible
 * character (ESC is ␛), so offsets stay the same. Tabs and newlines stay.
 */
export function printable(text: string): string {
  return text.replace(UNSAFE, (control) =>
    control < " " ? String.fromCharCode(CONTROL_PICTURES + control.charCodeAt(0)) : "\ufffd",
  );
}
