// Writes TensorBoard's event files, with one scalar in each record, as PyTorch's SummaryWriter does.
import { writeFileSync } from "node:fs";
import { seeded } from "./inputs.js";

export const STEPS = 5000;
const TAGS = ["train/loss", "train/lr", "train/grad_norm", "train/accuracy", ...[0, 1, 2, 3, 4, 5].map((layer) => `layer_${layer}/weight_norm`)];
const MAX_RECORD_BYTES = 80;

const CASTAGNOLI = 0x82f63b78;
const CRC_TABLE = Int32Array.from({ length: 256 }, (_, byte) => {
  for (let bit = 0; bit < 8; bit++) byte = (byte >>> 1) ^ (byte & 1 ? CASTAGNOLI : 0);
  return byte;
});

/** CRC-32C, rotated and with a constant added, as TensorFlow stores it. */
function checksum(bytes: Buffer, start: number, end: number): number {
  let crc = -1;
  for (let at = start; at < end; at++) crc = CRC_TABLE[(crc ^ bytes[at]) & 255] ^ (crc >>> 8);
  return (((~crc >>> 15) | (~crc << 17)) + 0xa282ead8) >>> 0;
}

export function writeEvents(path: string, seed: number): void {
  const noise = seeded(seed);
  const file = Buffer.alloc((STEPS * TAGS.length + 1) * MAX_RECORD_BYTES);
  let end = 0;
  const put = (...bytes: number[]) => bytes.forEach((byte) => (file[end++] = byte));
  const putText = (key: number, text: string) => {
    put(key, text.length);
    end += file.write(text, end, "latin1");
  };
  const record = (time: number, putFields: () => void) => {
    const [header, data] = [end, end + 12];
    end = data;
    put(0x09);
    end = file.writeDoubleLE(time, end);
    putFields();
    file.writeUInt32LE(end - data, header);
    file.writeUInt32LE(checksum(file, header, header + 8), header + 8);
    end = file.writeUInt32LE(checksum(file, data, end), end);
  };

  let time = 1.7e9 + seed * 4000;
  record(time, () => putText(0x1a, "brain.Event:2"));
  for (let step = 1; step <= STEPS; step++) {
    time += 0.3 + 0.02 * noise();
    for (const tag of TAGS) {
      record((time += 3e-5), () => {
        put(0x10, ...(step < 128 ? [step] : [(step & 127) | 128, step >> 7]));
        put(0x2a, tag.length + 9, 0x0a, tag.length + 7);
        putText(0x0a, tag);
        put(0x15);
        end = file.writeFloatLE(0.5 / Math.sqrt(step) + 0.3 + 0.1 * noise(), end);
      });
    }
  }
  writeFileSync(path, file.subarray(0, end));
}
