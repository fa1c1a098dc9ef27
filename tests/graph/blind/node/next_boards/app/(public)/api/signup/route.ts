import { hash } from "bcryptjs";
import { z } from "zod";
import { prisma } from "@/lib/prisma";

const Signup = z.object({ email: z.string().email(), password: z.string().min(10) });

export async function POST(req: Request) {
  const { email, password } = Signup.parse(await req.json());
  const user = await prisma.user.create({
    data: { email, passwordHash: await hash(password, 12) },
    select: { id: true },
  });
  return Response.json(user, { status: 201 });
}
