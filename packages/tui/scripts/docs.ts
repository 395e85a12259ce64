// `npm run docs`: writes the pages and the picture that are made from the product itself.
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { picture } from "./picture.ts";
import { referencePages } from "./reference.ts";

for (const [name, text] of Object.entries({ ...(await referencePages()), "screen.svg": await picture() })) {
  writeFileSync(join(import.meta.dirname, "../../../docs", name), text);
}
