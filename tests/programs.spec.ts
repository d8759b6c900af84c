import { readFileSync } from "node:fs";
import { join } from "node:path";
import { chooseFolder, download, expect, fixtures, openTab, test } from "./helpers.js";

test("a dropped program is checked against its variables, and its listings download", async ({ page }) => {
  await chooseFolder(page, "programs/job");
  const overview = page.getByRole("tabpanel");
  await expect(overview).toContainText("hidden.w_0 is (5, 3) in the pruned program but (4, 3) in the training program.");
  await expect(overview).toContainText("hidden.b_0 has 1 NaN value.");
  const tab = await openTab(page, "Programs");
  const listing = await download(page, tab.getByRole("button", { name: "ops.log" }));
  expect(String(listing)).toEqual(readFileSync(join(fixtures, "programs/expected/ops.log"), "utf8"));
});
