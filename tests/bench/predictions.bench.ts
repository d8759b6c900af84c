import { appendFileSync } from "node:fs";
import { join } from "node:path";
import { differences, downloadJson, expect, stepLines, test } from "../helpers.js";
import { folder, made, seeded } from "./inputs.js";
import { clis, pages, python, race } from "./measure.js";

test("20 million predictions, to the exact AUC", async ({ page }) => {
  const path = made("predictions.csv", (path) => {
    const noise = seeded(1);
    const row = () => {
      const chance = 1 / (1 + Math.exp(3.6 - 2 * (noise() + noise() + noise() - 1.5)));
      return `${Number(noise() < chance)},${chance.toFixed(13)}`;
    };
    appendFileSync(path, "label,score\n");
    for (let part = 0; part < 200; part++) appendFileSync(path, stepLines(100_000, row));
  });
  const peer = (name: string) => () => python([join(import.meta.dirname, "auc.py"), name, path], folder);
  const { pandas, DuckDB: duckdb, CLI: cli } = await race("20 million predictions", [path], {
    pandas: peer("pandas"),
    DuckDB: peer("duckdb"),
    ...clis(path),
    ...pages(page, path),
  });

  const report = await downloadJson(page);
  expect(differences(report, JSON.parse(cli.output))).toEqual([]);
  expect(report.ctr[0].auc).toBeCloseTo(Number(pandas.output), 10);
  expect(report.ctr[0].auc).toBeCloseTo(Number(duckdb.output), 10);
});
