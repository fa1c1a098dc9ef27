import { SignJWT, jwtVerify } from "jose";

export type Session = { userId: string; staff: boolean };

const key = new TextEncoder().encode(process.env.SESSION_SECRET);

export function seal(session: Session) {
  return new SignJWT(session).setProtectedHeader({ alg: "HS256" }).setExpirationTime("12h").sign(key);
}

export async function unseal(token?: string): Promise<Session | null> {
  if (!token) return null;
  try {
    const { payload } = await jwtVerify<Session>(token, key, { algorithms: ["HS256"] });
    return { userId: payload.userId, staff: payload.staff };
  } catch {
    return null;
  }
}
