import { compare } from "bcryptjs";
import { eq } from "drizzle-orm";
import { cookies } from "next/headers";
import { db } from "@/db";
import { users } from "@/db/schema";
import { credentials } from "@/lib/inputs";
import { seal } from "@/lib/token";

export async function POST(request: Request) {
  const { email, password } = credentials.parse(await request.json());
  const user = await db.query.users.findFirst({ where: eq(users.email, email) });
  if (!user || !(await compare(password, user.passwordHash))) {
    return Response.json({ error: "Wrong email or password" }, { status: 401 });
  }
  const token = await seal({ userId: user.id, staff: user.staff });
  (await cookies()).set("session", token, { httpOnly: true, secure: true, sameSite: "lax" });
  return Response.json({ id: user.id });
}
