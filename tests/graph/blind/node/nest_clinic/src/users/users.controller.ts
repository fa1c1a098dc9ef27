import { Body, Controller, Get, Param, ParseIntPipe, Patch, Post } from '@nestjs/common';
import { Caller, CurrentUser, Public, Roles } from '../auth/decorators';
import { LoginDto, SetRoleDto, UpdateProfileDto } from '../dto';
import { Role } from '../entities';
import { UsersService } from './users.service';

@Controller('auth')
export class AuthController {
  constructor(private readonly users: UsersService) {}

  @Public()
  @Post('login')
  login(@Body() dto: LoginDto) {
    return this.users.login(dto);
  }

  @Patch('me')
  updateMe(@CurrentUser('id') id: number, @Body() dto: UpdateProfileDto) {
    return this.users.updateProfile(id, dto);
  }
}

@Roles(Role.Admin)
@Controller('users')
export class UsersController {
  constructor(private readonly users: UsersService) {}

  @Get()
  list(@CurrentUser() caller: Caller) {
    return this.users.list(caller);
  }

  @Patch(':id/role')
  setRole(@CurrentUser() caller: Caller, @Param('id', ParseIntPipe) id: number, @Body() dto: SetRoleDto) {
    return this.users.setRole(caller, id, dto.role);
  }
}
