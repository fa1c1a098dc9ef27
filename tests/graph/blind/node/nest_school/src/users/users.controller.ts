import { Body, Controller, Get, Param, ParseIntPipe, Put } from '@nestjs/common';
import { InjectRepository } from '@nestjs/typeorm';
import { Repository } from 'typeorm';
import { Role, Roles } from '../auth/decorators';
import { RoleDto } from '../dto';
import { User } from './user.entity';

@Roles(Role.Registrar)
@Controller('users')
export class UsersController {
  constructor(@InjectRepository(User) private readonly users: Repository<User>) {}

  @Get()
  list() {
    return this.users.find({ order: { email: 'ASC' } });
  }

  @Put(':id/role')
  async setRole(@Param('id', ParseIntPipe) id: number, @Body() dto: RoleDto) {
    await this.users.update(id, { role: dto.role });
  }
}
