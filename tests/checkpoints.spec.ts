import { chooseFiles, downloadJson, expect, openTab, stepLines, test } from "./helpers.js";

const models = (day: number, passes: number[]) =>
  passes.map((pass) => `${day}\t17\t/out/${day}/${pass}/\t${pass}\t0\n`).join("");

test("the overview says where to resume, and the calendar leads to each line", async ({ page }) => {
  await chooseFiles(page, {
    "donefile.txt": models(20250101, [1, 2, 4]) + models(20250102, [1, 2]),
  });
  await expect(page.getByRole("tabpanel")).toContainText(
    "Resume from /out/20250102/2/ and go on with day 20250102, pass 3.",
  );
  const rows = (await openTab(page, "Checkpoints"))
    .getByRole("table", { name: "By day and pass" })
    .getByRole("row");
  await expect(rows.nth(1).getByRole("cell")).toHaveText(["20250102", "M", "M", "", ""]);
  await expect(rows.nth(2).getByRole("cell")).toHaveText(["20250101", "M", "M", /gap/, "M"]);
  await rows.nth(1).getByRole("button").last().click();
  await expect(page.getByRole("dialog").locator("[aria-current]")).toContainText(
    "/out/20250102/2/",
  );
});

test("a schedule gives each pass its splits, and ends the day", async ({ page }) => {
  await chooseFiles(page, { "donefile.txt": models(20250131, [1, 2, 3, 4]) });
  const tab = await openTab(page, "Checkpoints");
  const splits = tab.getByRole("table", { name: "Data of each pass" }).getByRole("row");
  for (const [label, value, first] of [
    ["Split interval (minutes)", "30", "0000"],
    ["Splits per pass", "2", "0000 0030"],
    ["Hours", "8..11", "0800 0830"],
  ] as const) {
    await tab.getByLabel(label).fill(value);
    await page.keyboard.press("Enter");
    await expect(splits.nth(1)).toContainText(first);
  }
  await tab.getByLabel("Data placed by hour").click();
  await expect(splits.last()).toContainText("11 11");
  await expect(await openTab(page, "Overview")).toContainText("go on with day 20250201, pass 1.");
});

test("a flagged pass is charted, and the last healthy model is offered", async ({ page }) => {
  const log = stepLines(
    6,
    (pass) =>
      `day=20250102 pass=${pass} global AUC=${pass < 6 ? 0.75 : 0.6} COPC=1.0 Ins number=90000`,
  );
  await chooseFiles(page, {
    "train.log": log,
    "donefile.txt": models(20250102, [1, 2, 3, 4, 5, 6]),
  });
  await expect(page.locator(".sentence").first()).toHaveText(
    "AUC drops to 0.600, from about 0.750, at day 20250102, pass 6.",
  );
  await expect(page.getByRole("tabpanel")).toContainText(
    "To be safe, resume from /out/20250102/5/",
  );
  const tab = await openTab(page, "CTR");
  await expect(tab.getByRole("img", { name: "AUC by pass" })).toBeVisible();
  await expect(tab.getByRole("table", { name: "Passes" }).getByRole("row").nth(1)).toContainText(
    "AUC drop",
  );
  expect((await downloadJson(page)).passes[5].flags).toEqual(["auc_drop"]);
});
