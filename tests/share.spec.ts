import { readFileSync } from "node:fs";
import { join } from "node:path";
import type { Page } from "@playwright/test";
import { chooseFolder, expect, fixtures, inState, openTab, shareLink, test } from "./helpers.js";

/** The sentences, the cells (a control by its value) and the pictures of every tab. */
async function contentOf(page: Page): Promise<string[]> {
  const content: string[] = [];
  for (const name of await page.getByRole("tab").allTextContents()) {
    const tab = await openTab(page, name);
    await expect(tab.locator("div[role=img]:empty, canvas:not([width])")).toHaveCount(0);
    const parts = await tab.locator(".sentence, td, svg, canvas").evaluateAll((elements) =>
      elements.map((element) => {
        if (element instanceof HTMLCanvasElement) return element.ariaLabel!;
        if (element instanceof SVGElement) return element.outerHTML;
        return element.querySelector<HTMLInputElement>("input, select")?.value ?? element.textContent!.replace(/^Remove$/, "");
      }),
    );
    content.push(name, ...parts);
  }
  return content;
}

test("a link opens in a fresh profile to the same verdict, tables and charts, without the engine", async ({ page, browser }) => {
  await chooseFolder(page, "job");
  const original = await contentOf(page);
  await openTab(page, "CTR");
  const link = await shareLink(page);

  const other = await (await browser.newContext()).newPage();
  const requests: string[] = [];
  other.on("request", (request) => requests.push(request.url()));
  await other.goto(link);
  await inState(other, "ready");
  await expect(other.getByRole("tab", { selected: true })).toHaveText("CTR");
  expect(original.length).toBeGreaterThan(100);
  expect(await contentOf(other)).toEqual(original);
  expect(requests.filter((url) => url.includes("worker"))).toEqual([]);
});

test("only the site's own files are requested, and no request carries anything", async ({ page, context, baseURL }) => {
  const requests: string[] = [];
  context.on("request", (request) => requests.push(`${request.method()} ${request.url()}${request.postData() ?? ""}`));
  await page.reload();
  await chooseFolder(page, "job");
  await contentOf(page);
  await shareLink(page);
  const files = ["", ...readFileSync(join(fixtures, "../../dist/index.html"), "utf8").match(/[\w-]+\.(js|wasm|css|svg)/g)!];
  const isOwn = (request: string) => files.some((file) => request === `GET ${baseURL}${file}`) || request.startsWith("GET blob:");
  expect(requests.some((request) => request.includes("joblens-worker"))).toBe(true);
  expect(requests.filter((request) => !isOwn(request))).toEqual([]);
});

test("a truncated link says so", async ({ page }) => {
  await chooseFolder(page, "job");
  await page.goto((await shareLink(page)).slice(0, 900));
  await inState(page, "empty");
  await expect(page.getByRole("alert")).toContainText("This link was truncated");
});

test("a link of version 1 opens whole", async ({ page }) => {
  await page.goto(`#r=${readFileSync(join(fixtures, "link-v1.txt"), "utf8").trim()}`);
  await expect(page.getByRole("tabpanel")).toContainText("slow.log failed at step 30");
  await expect(page.getByRole("alert")).toHaveCount(0);
  await expect(page.getByRole("tab")).toHaveText(["Overview", "Throughput", "Health", "Timeline", "CTR", "Checkpoints", "Files"]);
  await expect((await openTab(page, "CTR")).getByRole("row", { name: "Bucketed AUC" })).toContainText("0.916667");
});
