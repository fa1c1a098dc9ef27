import type { NextRequest } from "next/server";
import { ZodError } from "zod";
import { AccessError, requireSession } from "./access";
import type { Session } from "./token";

type Handler<P> = (request: NextRequest, context: { session: Session; params: P }) => Promise<Response>;

export function authed<P = object>(handler: Handler<P>) {
  return async (request: NextRequest, context: { params: Promise<P> }) => {
    try {
      const session = await requireSession();
      return await handler(request, { session, params: await context.params });
    } catch (error) {
      if (error instanceof AccessError) return Response.json({ error: error.message }, { status: error.status });
      if (error instanceof ZodError) return Response.json({ issues: error.issues }, { status: 422 });
      throw error;
    }
  };
}
