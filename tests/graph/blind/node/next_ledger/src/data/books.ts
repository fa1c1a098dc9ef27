import "server-only";
import { desc, eq } from "drizzle-orm";
import { db } from "@/db";
import { books, entries, members } from "@/db/schema";

export function booksOf(userId: string) {
  return db
    .select({ id: books.id, name: books.name, role: members.role })
    .from(books)
    .innerJoin(members, eq(members.bookId, books.id))
    .where(eq(members.userId, userId));
}

export function openBook(userId: string, name: string) {
  return db.transaction(async (tx) => {
    const [book] = await tx.insert(books).values({ name }).returning();
    await tx.insert(members).values({ bookId: book.id, userId, role: "owner" });
    return book;
  });
}

export function entriesOf(bookId: string) {
  return db.select().from(entries).where(eq(entries.bookId, bookId)).orderBy(desc(entries.postedAt));
}
