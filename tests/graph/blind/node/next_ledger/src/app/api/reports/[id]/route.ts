import { eq } from "drizzle-orm";
import { db } from "@/db";
import { reports } from "@/db/schema";
import { authed } from "@/lib/handler";

export const GET = authed<{ id: string }>(async (_request, { session, params }) => {
  const report = await db.query.reports.findFirst({ where: eq(reports.id, params.id) });
  if (!report || report.ownerId !== session.userId) {
    return Response.json({ error: "No such report" }, { status: 404 });
  }
  return Response.json(report);
});
