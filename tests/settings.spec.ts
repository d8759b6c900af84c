import { writeFileSync } from "node:fs";
import type { Page } from "@playwright/test";
import {
  chooseFiles,
  download,
  downloadJson,
  expect,
  inState,
  openTab,
  stepLines,
  test,
} from "./helpers.js";

async function choosePaths(page: Page, paths: string[]): Promise<void> {
  await page.locator("#files").setInputFiles(paths);
  await inState(page, "ready");
}

test("choosing an encoding mends a log's error line, its viewer and its search", async ({
  page,
}) => {
  const korean = "메모리 부족";
  const inEucKr = Buffer.from("b8deb8f0b8ae20bacec1b7", "hex");
  const start = `${stepLines(20, (step) => `step ${step} ips: 100`)}RuntimeError: `;
  await chooseFiles(page, {
    "train.log": Buffer.concat([Buffer.from(start), inEucKr, Buffer.from("\n")]),
  });
  await expect(page.getByRole("tabpanel")).not.toContainText(korean);

  const files = await openTab(page, "Files");
  await expect(files).toContainText("could not be decoded");
  await files.getByLabel("Encoding").selectOption("euc-kr");
  await expect(files).not.toContainText("could not be decoded");
  await expect(files.getByLabel("Encoding")).toHaveValue("euc-kr");

  const overview = await openTab(page, "Overview");
  await expect(overview.locator(".findings code")).toHaveText(`RuntimeError: ${korean}`);
  await overview.getByRole("button", { name: "Line 21" }).click();
  await expect(page.getByRole("dialog").locator("[aria-current]")).toContainText(korean);
  await page.getByRole("button", { name: "Close" }).click();

  await page.getByRole("button", { name: "Search" }).click();
  await page.getByLabel("Text to find").fill("부족");
  await page.keyboard.press("Enter");
  await expect(page.getByRole("status")).toContainText("1 of 1");
  await expect(page.getByRole("dialog").getByRole("listitem")).toContainText(korean);
});

test("removing a file is as if it was never dropped, and dropping it again brings it back", async ({
  page,
}, info) => {
  // Only 16 logs of a run keep their full detail, so removing a long one gives another its detail
  // back.
  const paths = Array.from({ length: 18 }, (_, rank) => {
    const path = info.outputPath(`workerlog.${rank}`);
    const line = (step: number) =>
      `step ${step} loss: ${1 + ((step * 31 + rank) % 97) / 100} ` +
      `ips: ${800 + ((step * 7 + rank) % 53)}`;
    writeFileSync(path, stepLines(3000 - 10 * rank, line));
    return path;
  });
  const [longest, ...others] = paths;
  await choosePaths(page, others);
  const neverDropped = await downloadJson(page);
  await page.getByRole("button", { name: "New report" }).click();
  await choosePaths(page, paths);
  const withAll = await downloadJson(page);

  const table = (await openTab(page, "Files")).getByRole("table", { name: "Files" });
  const row = table
    .getByRole("row")
    .filter({ has: page.getByRole("cell", { name: "workerlog.0", exact: true }) });
  await row.getByRole("button", { name: "Remove" }).click();
  await expect(row).toHaveCount(0);
  await inState(page, "ready");
  expect(await downloadJson(page)).toEqual(neverDropped);

  await choosePaths(page, [longest]);
  await expect(row).toHaveCount(1);
  expect(await downloadJson(page)).toEqual(withAll);
});

test("a table of over 200 rows is whole", async ({ page }) => {
  const names = Array.from({ length: 450 }, (_, rank) => `workerlog.${rank}`);
  await chooseFiles(page, Object.fromEntries(names.map((name) => [name, "Training finished.\n"])));
  const table = page.getByRole("table", { name: "Files" });
  const card = (await openTab(page, "Files")).locator("section", { has: table });
  for (const left of [420, 220, 20]) {
    await card.getByRole("button", { name: `Show more (${left} left)` }).click();
  }
  await expect(table.locator("tbody td:first-child")).toHaveText(names);
  const csv = String(await download(page, card.getByRole("button", { name: "CSV" })));
  expect(csv.match(/workerlog\.\d+/g)).toEqual(names);
});

test("an invalid number gives a notice and changes nothing", async ({ page }) => {
  await chooseFiles(page, {
    "donefile.txt": stepLines(4, (pass) => `20250131\t17\t/out/20250131/${pass}/\t${pass}\t0`),
  });
  const tab = await openTab(page, "Checkpoints");
  const splits = tab.getByRole("table", { name: "Data of each pass" });
  const enter = async (text: string) => {
    await tab.getByLabel("Split interval (minutes)").selectText();
    await page.keyboard.type(`${text}\n`);
  };
  await enter("30");
  await expect(splits).toContainText("0030");

  await enter("2.5");
  await expect(page.getByRole("alert")).toContainText(
    "the split interval must be a whole number from 1 to 1440, not “2.5”",
  );
  await enter("1e");
  await expect(page.getByRole("alert")).toContainText("that is not a number");
  await openTab(page, "Overview");
  await openTab(page, "Checkpoints");
  await expect(tab.getByLabel("Split interval (minutes)")).toHaveValue("30");

  await enter("20");
  await expect(splits).toContainText("0020");
  await expect(page.getByRole("alert")).toHaveCount(0);
});
