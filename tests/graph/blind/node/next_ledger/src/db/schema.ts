import { sql } from "drizzle-orm";
import { boolean, check, integer, pgTable, primaryKey, text, timestamp, uuid } from "drizzle-orm/pg-core";

export const users = pgTable("users", {
  id: uuid("id").primaryKey().defaultRandom(),
  email: text("email").notNull().unique(),
  passwordHash: text("password_hash").notNull(),
  staff: boolean("staff").notNull().default(false),
  plan: text("plan").notNull().default("free"),
});

export const books = pgTable("books", {
  id: uuid("id").primaryKey().defaultRandom(),
  name: text("name").notNull(),
});

export const members = pgTable(
  "members",
  {
    bookId: uuid("book_id").notNull().references(() => books.id, { onDelete: "cascade" }),
    userId: uuid("user_id").notNull().references(() => users.id),
    role: text("role", { enum: ["viewer", "bookkeeper", "owner"] }).notNull(),
  },
  (t) => [primaryKey({ columns: [t.bookId, t.userId] })],
);

export const entries = pgTable(
  "entries",
  {
    id: uuid("id").primaryKey().defaultRandom(),
    bookId: uuid("book_id").notNull().references(() => books.id, { onDelete: "cascade" }),
    authorId: uuid("author_id").notNull().references(() => users.id),
    memo: text("memo").notNull(),
    cents: integer("cents").notNull(),
    postedAt: timestamp("posted_at").notNull().defaultNow(),
  },
  (t) => [check("entries_nonzero", sql`${t.cents} <> 0`)],
);

export const reports = pgTable("reports", {
  id: uuid("id").primaryKey().defaultRandom(),
  ownerId: uuid("owner_id").notNull().references(() => users.id),
  title: text("title").notNull(),
  notes: text("notes").notNull(),
});
