import { createParamDecorator, ExecutionContext, SetMetadata } from '@nestjs/common';
import { Role } from '../entities';

export interface Caller { id: number; role: Role; clinicId: number }
export const Public = () => SetMetadata('isPublic', true);
export const Roles = (...roles: Role[]) => SetMetadata('roles', roles);
export const CurrentUser = createParamDecorator((field: string | undefined, ctx: ExecutionContext) => {
  const { user } = ctx.switchToHttp().getRequest();
  return field ? user?.[field] : user;
});
