import { Body, Controller, Post, UnauthorizedException } from '@nestjs/common';
import { JwtService } from '@nestjs/jwt';
import { InjectRepository } from '@nestjs/typeorm';
import { compare, hash } from 'bcryptjs';
import { Repository } from 'typeorm';
import { CredentialsDto } from '../dto';
import { User } from '../users/user.entity';
import { Public, Role } from './decorators';

@Public()
@Controller('auth')
export class AuthController {
  constructor(
    @InjectRepository(User) private readonly users: Repository<User>,
    private readonly jwt: JwtService,
  ) {}

  @Post('signup')
  async signup(@Body() dto: CredentialsDto) {
    const user = await this.users.save({ email: dto.email, passwordHash: await hash(dto.password, 12), role: Role.Student });
    return { id: user.id, email: user.email };
  }

  @Post('login')
  async login(@Body() dto: CredentialsDto) {
    const user = await this.users.findOne({ where: { email: dto.email }, select: ['id', 'role', 'passwordHash'] });
    if (!user || !(await compare(dto.password, user.passwordHash))) throw new UnauthorizedException();
    return { token: await this.jwt.signAsync({ sub: String(user.id), role: user.role }) };
  }
}
