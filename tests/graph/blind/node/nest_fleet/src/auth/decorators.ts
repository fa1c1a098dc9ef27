import { createParamDecorator, ExecutionContext, SetMetadata } from "@nestjs/common";
import { Role } from "../entities";

export type Claims = { sub: string; role: Role };
export const OPEN = "open";
export const Public = () => SetMetadata(OPEN, true);
export const Roles = (...roles: Role[]) => SetMetadata("roles", roles);
export const Caller = createParamDecorator((_: unknown, ctx: ExecutionContext) => ctx.switchToHttp().getRequest().user);
