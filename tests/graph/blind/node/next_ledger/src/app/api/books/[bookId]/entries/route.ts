import { entriesOf } from "@/data/books";
import { db } from "@/db";
import { entries } from "@/db/schema";
import { requireMember } from "@/lib/access";
import { authed } from "@/lib/handler";
import { entryInput } from "@/lib/inputs";

type Params = { bookId: string };

export const GET = authed<Params>(async (_request, { session, params }) => {
  await requireMember(session.userId, params.bookId, "viewer");
  return Response.json(await entriesOf(params.bookId));
});

export const POST = authed<Params>(async (request, { session, params }) => {
  await requireMember(session.userId, params.bookId, "bookkeeper");
  const input = entryInput.parse(await request.json());
  const [entry] = await db
    .insert(entries)
    .values({ ...input, bookId: params.bookId, authorId: session.userId })
    .returning();
  return Response.json(entry, { status: 201 });
});
