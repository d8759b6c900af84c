import { appendFileSync, rmSync, writeFileSync } from "node:fs";
// Not the helpers' own, which fails on any error in a worker.
import { type Page, test } from "@playwright/test";
import { chooseFiles, downloadJson, expect, inState, stepLines } from "./helpers.js";

test.use({ serviceWorkers: "block" });

const log = (steps: number) => stepLines(steps, (step) => `step ${step} ips: 100`);
const FILES = { "a.log": log(20), "b.log": log(40), "c.log": log(30) };

/**
 * Makes a worker throw from inside its WebAssembly at some requests, as a panic or a lack of memory
 * does.
 */
async function crashAt(page: Page, request: RegExp, times: number, inPart = ""): Promise<void> {
  await page.addInitScript(
    ([request, times, inPart]) => {
      const post = Worker.prototype.postMessage;
      Worker.prototype.postMessage = function (this: Worker, message: unknown, transfer: never) {
        const [text, part] = Array.isArray(message) ? message : [""];
        const isFatal =
          new RegExp(request).test(text) &&
          (!inPart || new TextDecoder().decode(part).includes(inPart)) &&
          times-- > 0;
        post.call(this, isFatal ? null : message, transfer);
      };
    },
    [request.source, times, inPart] as [string, number, string],
  );
  await page.goto(".");
}

/** What is said of each file: its problem, or its kind. */
async function outcomes(page: Page): Promise<string[]> {
  const { files } = await downloadJson(page);
  return files.map(
    (file: { kind: string; problems: { message: string }[] }) =>
      file.problems[0]?.message ?? file.kind,
  );
}

test("a reader that crashes costs its file", async ({ page }) => {
  await crashAt(page, /"Read".*a\.log/, 99);
  await chooseFiles(page, FILES);
  expect(await outcomes(page)).toEqual([
    expect.stringContaining("use the command line"),
    "log",
    "log",
  ]);
});

test("so does one that crashes in the middle of its reading", async ({ page }) => {
  const trap = `const size = Object.getOwnPropertyDescriptor(Blob.prototype, "size").get;
    Object.defineProperty(Blob.prototype, "size", {
      get() {
        if (this.name === "a.log") throw new Error("trap");
        return size.call(this);
      },
    });`;
  await page.route("**/joblens-worker*.js", async (route) =>
    route.fulfill({ body: trap + (await (await route.fetch()).text()) }),
  );
  await page.goto(".");
  await chooseFiles(page, FILES);
  expect(await outcomes(page)).toEqual([
    expect.stringContaining("use the command line"),
    "log",
    "log",
  ]);
});

test("an engine that crashes over one file is replaced, and costs that file", async ({ page }) => {
  await crashAt(page, /"AddPart"/, 99, "c.log");
  await chooseFiles(page, FILES);
  expect(await outcomes(page)).toEqual([
    "log",
    "log",
    expect.stringContaining("use the command line"),
  ]);
});

test("an analysis that crashes is done again without the largest file", async ({ page }) => {
  await crashAt(page, /"Analyse"/, 1);
  await chooseFiles(page, FILES);
  expect(await outcomes(page)).toEqual([
    "log",
    expect.stringContaining("the largest, was left out"),
    "log",
  ]);
});

test("an analysis that always crashes ends with a message", async ({ page }) => {
  await crashAt(page, /"Analyse"/, 99);
  await page
    .locator("#files")
    .setInputFiles({ name: "a.log", mimeType: "text/plain", buffer: Buffer.from(log(9)) });
  await expect(page.getByRole("alert")).toContainText("No report could be made");
  await inState(page, "empty");
});

test("a reply of the wrong type is an error that is shown", async ({ page }) => {
  await page.addInitScript(() => {
    const post = Worker.prototype.postMessage;
    Worker.prototype.postMessage = function (this: Worker, message: unknown, transfer: never) {
      const isListing = Array.isArray(message) && message[0].includes('"ListLogs"');
      post.call(this, isListing ? ['{"Engine":{"Forget":[]}}'] : message, transfer);
    };
  });
  await page.goto(".");
  await chooseFiles(page, FILES);
  await page.getByRole("button", { name: "Teach a series" }).click();
  await expect(page.getByRole("status")).toContainText(
    "The logs could not be listed: the worker’s reply could not be read",
  );
});

test("files that change or vanish after the drop are named, and the other is read", async ({
  page,
}, info) => {
  const paths = Object.entries(FILES).map(
    ([name, text]) => (writeFileSync(info.outputPath(name), text), info.outputPath(name)),
  );
  let release = () => {};
  const held = new Promise<void>((resolve) => (release = resolve));
  await page.route("**/joblens-worker*.wasm", (route) => held.then(() => route.continue()));
  await page.goto(".");
  await page.locator("#files").setInputFiles(paths);
  await inState(page, "reading");
  rmSync(paths[0]);
  appendFileSync(paths[1], log(5));
  release();
  await inState(page, "ready");
  const gone = expect.stringContaining("changed or vanished");
  expect(await outcomes(page)).toEqual([gone, gone, "log"]);
});
