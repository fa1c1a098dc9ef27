import { writeFileSync } from "node:fs";

export async function GET() {
  writeFileSync("reset.txt", "done");
  return Response.json({ ok: true });
}
