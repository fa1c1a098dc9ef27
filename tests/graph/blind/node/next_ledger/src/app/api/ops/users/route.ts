import { db } from "@/db";

export async function GET() {
  const rows = await db.query.users.findMany({ columns: { passwordHash: false }, limit: 200 });
  return Response.json(rows);
}
