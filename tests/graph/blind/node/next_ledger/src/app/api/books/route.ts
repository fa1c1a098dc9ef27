import { booksOf, openBook } from "@/data/books";
import { authed } from "@/lib/handler";
import { bookInput } from "@/lib/inputs";

export const GET = authed(async (_request, { session }) => Response.json(await booksOf(session.userId)));

export const POST = authed(async (request, { session }) => {
  const { name } = bookInput.parse(await request.json());
  return Response.json(await openBook(session.userId, name));
});
