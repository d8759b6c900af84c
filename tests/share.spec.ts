import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { crc32, deflateRawSync } from "node:zlib";
import type { Page } from "@playwright/test";
import {
  chooseFolder,
  cli,
  dragAcross,
  expect,
  fixtures,
  inState,
  openTab,
  shareLink,
  test,
} from "./helpers.js";

/** The sentences, the cells (a control by its value) and the pictures of every tab. */
async function contentOf(page: Page): Promise<string[]> {
  const content: string[] = [];
  for (const name of await page.getByRole("tab").allTextContents()) {
    const tab = await openTab(page, name);
    await expect(tab.locator("div[role=img]:empty, canvas:not([width])")).toHaveCount(0);
    const parts = await tab
      .locator(`.sentence, table:not([aria-label^="The first rows"]) td, svg, canvas`)
      .evaluateAll((elements) =>
        elements.map((element) => {
          if (element instanceof HTMLCanvasElement) return element.ariaLabel!;
          if (element instanceof SVGElement) return element.outerHTML;
          return (
            element.querySelector<HTMLInputElement>("input, select")?.value ??
            element.textContent!.replace(/^Remove$/, "")
          );
        }),
      );
    content.push(name, ...parts);
  }
  return content;
}

test("a full link opens elsewhere to the same report, without the engine", async ({
  page,
  browser,
}) => {
  await chooseFolder(page, "job");
  const original = await contentOf(page);
  await openTab(page, "CTR");
  const link = await shareLink(page, "full");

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

test("only the site's own files are requested, and no request carries anything", async ({
  page,
  context,
  baseURL,
}) => {
  const requests: string[] = [];
  context.on("request", (request) =>
    requests.push(`${request.method()} ${request.url()}${request.postData() ?? ""}`),
  );
  await page.reload();
  await chooseFolder(page, "job");
  await contentOf(page);
  await shareLink(page);
  const files = ["", ...readdirSync(join(fixtures, "../../dist"))];
  const isOwn = (request: string) =>
    files.some((file) => request === `GET ${baseURL}${file}`) || request.startsWith("GET blob:");
  expect(requests.some((request) => request.includes("joblens-worker"))).toBe(true);
  expect(requests.filter((request) => !isOwn(request))).toEqual([]);
});

test("a truncated link says so", async ({ page }) => {
  await chooseFolder(page, "job");
  await page.goto((await shareLink(page)).slice(0, 900));
  await inState(page, "empty");
  await expect(page.getByRole("alert")).toContainText("This link was truncated");
});

test("a short link has the sender's words, the verdict, its line and the zoom", async ({
  page,
}) => {
  await page.getByRole("button", { name: "Try an example" }).click();
  await inState(page, "ready");
  const verdict = await page.locator(".sentence").allTextContents();
  const cause = await page.locator(".findings code").first().textContent();
  await page.getByRole("button", { name: "Share" }).click();
  await page.getByLabel("Title").fill("Tuesday's run");
  await page.getByLabel("Note").fill("Is it the data?");
  await expect(page.getByRole("region", { name: "What the recipient sees" })).toContainText(
    "Is it the data?",
  );
  const link = await page.locator("#share-link").inputValue();
  expect(link.length).toBeLessThanOrEqual(2000);

  await page.goto(`${link.slice(0, 200)}%0A%3E%20${link.slice(200)}`);
  await expect(page.getByRole("heading", { name: "Tuesday's run" })).toBeVisible();
  await expect(page.locator(".sentence")).toHaveText(verdict);
  await expect(page.locator(".findings code").first()).toHaveText(cause!);
  await expect(page.getByText(/Left out: .*\d+ charts/)).toBeVisible();
});

test("a link keeps a chart's zoom", async ({ page }) => {
  await chooseFolder(page, "job");
  await dragAcross(page, page.locator(".surface").first(), 0.4, 0.6);
  await page.goto(await shareLink(page, "full"));
  await expect(page.getByText("A shared report")).toBeVisible();
  await expect(page.getByRole("button", { name: "Reset zoom" })).toBeVisible();
});

test("the CLI's link opens to the page's verdict", async ({ page, baseURL }) => {
  await chooseFolder(page, "job");
  const verdict = await page.locator(".sentence").allTextContents();
  await page.goto(cli(["report", "job", "--link", "--base-url", baseURL!]).trim());
  await expect(page.getByText("A shared report")).toBeVisible();
  await expect(page.locator(".sentence")).toHaveText(verdict);
});

function sealed(records: string): string {
  const data = deflateRawSync(records).toString("base64url");
  return `#r=1.${data.length}.${crc32(data).toString(16)}.${data}`;
}

test("markup in every string of a link stays text, and absurd counts do no harm", async ({
  page,
}) => {
  const t = `</text></svg><img src=x onerror="alert(1)"><script>alert(1)</script>`;
  const chart = {
    title: t,
    note: t,
    x: { title: t, span: [-1e308, 1e308] },
    y: { title: t, log: true },
    curves: [
      {
        name: t,
        color: 4e9,
        points: [
          [1e308, -1e308],
          [0, 0],
        ],
      },
    ],
  };
  const blocks = [
    { heading: t },
    { figures: [{ label: t, value: t, note: t }] },
    { table: { title: t, columns: [t], rows: [[{ t }], [], [{ t }, { t }]] } },
    { chart: { ...chart, marks: [{ moment: { label: t, x: 0 } }] } },
    {
      timeline: {
        title: t,
        first_row: 4e9,
        row_count: 4e9,
        span: [0, 0],
        rows: [
          { name: t, depth: 255, lane: { slices: { colors: "9é", names: [[[0, 1e308], t]] } } },
        ],
      },
    },
    { grid: { title: t, note: t, hosts: [{ name: t, ranks: [[4e9, "cause"]] }] } },
    { tree: { label: t, value: t } },
  ];
  const records = {
    cover: { title: t, note: t },
    finding: { tone: "bad", tab: "health", text: t },
    section: { tab: "health", blocks },
    "left-out": { rows: 4e9 },
  };
  await page.goto(
    sealed(
      Object.entries(records)
        .map(([tag, json]) => `${tag} ${JSON.stringify(json)}\n`)
        .join(""),
    ),
  );
  await expect(page.locator(".sentence")).toHaveText(t);
  await expect((await openTab(page, "Health")).locator("svg")).toContainText("</svg>");
  await shareLink(page);
  await expect(page.locator("main img, main script")).toHaveCount(0);

  for (const bomb of [
    " ".repeat(200e6),
    'finding {"tone":"bad","tab":"health","text":""}\n'.repeat(50_000),
  ]) {
    await page.goto(".");
    await page.goto(sealed(bomb));
    await expect(page.getByRole("alert")).toContainText("expands to more than any report does");
  }
});

for (const version of [1, 2]) {
  test(`a link, a report file and a kept report of version ${version} open`, async ({ page }) => {
    const frozen = (name: string) => join(fixtures, name);
    const ways = [
      () => page.goto(`#r=${readFileSync(frozen(`link-v${version}.txt`), "utf8").trim()}`),
      () => page.locator("#files").setInputFiles(frozen(`report-v${version}.joblens`)),
      async () => {
        await page.evaluate(
          (entry) => localStorage.setItem("joblens.report.1700000000000", entry),
          readFileSync(frozen(`recent-v${version}.txt`), "utf8"),
        );
        await page.reload();
        await page.getByRole("link", { name: "A frozen report" }).last().click();
      },
    ];
    for (const open of ways) {
      await page.goto(".");
      await open();
      await expect(page.getByRole("tabpanel")).toContainText("slow.log failed at step 30");
      await expect(page.getByText("Left out")).toHaveCount(0);
      await expect(page.getByRole("tab")).toContainText([
        "Overview",
        "Throughput",
        "Health",
        "Timeline",
        "CTR",
        "Checkpoints",
        "Files",
      ]);
      await expect(
        (await openTab(page, "CTR")).getByRole("row", { name: /^Bucketed AUC/ }),
      ).toContainText("0.916667");
    }
  });
}
