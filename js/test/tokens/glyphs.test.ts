import { expect, test } from "vitest";
import { mainDirectionOf } from "../../src/tokens/glyphs";

test("a line runs in the direction of most of its letters, whatever was found in it", () => {
  expect(mainDirectionOf("مرحبا", "He said ", " and left.")).toBe("ltr");
  expect(mainDirectionOf("GPT", "سألت النموذج ", " عن الجواب")).toBe("rtl");
  expect(mainDirectionOf("12", "", "")).toBe("ltr");
});
