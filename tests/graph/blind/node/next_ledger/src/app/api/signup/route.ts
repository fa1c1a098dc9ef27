import { hash } from "bcryptjs";
import { db } from "@/db";
import { users } from "@/db/schema";
import { credentials } from "@/lib/inputs";

export async function POST(request: Request) {
  const { email, password } = credentials.parse(await request.json());
  const [user] = await db
    .insert(users)
    .values({ email, passwordHash: await hash(password, 12) })
    .returning({ id: users.id, email: users.email });
  return Response.json(user, { status: 201 });
}
