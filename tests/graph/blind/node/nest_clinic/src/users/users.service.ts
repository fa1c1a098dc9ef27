import { Injectable, NotFoundException, UnauthorizedException } from '@nestjs/common';
import { JwtService } from '@nestjs/jwt';
import { InjectRepository } from '@nestjs/typeorm';
import * as bcrypt from 'bcrypt';
import { Repository } from 'typeorm';
import { Caller } from '../auth/decorators';
import { LoginDto, UpdateProfileDto } from '../dto';
import { Role, User } from '../entities';

@Injectable()
export class UsersService {
  constructor(@InjectRepository(User) private readonly repo: Repository<User>, private readonly jwt: JwtService) {}

  async login({ email, password }: LoginDto) {
    const user = await this.repo.findOne({ where: { email }, select: ['id', 'role', 'clinicId', 'passwordHash'] });
    const valid = await bcrypt.compare(password, user?.passwordHash ?? '');
    if (!user || !valid) throw new UnauthorizedException();
    return { accessToken: await this.jwt.signAsync({ sub: user.id, role: user.role, clinicId: user.clinicId }) };
  }

  async updateProfile(id: number, dto: UpdateProfileDto) {
    await this.repo.update(id, dto);
    return this.repo.findOneBy({ id });
  }

  list(caller: Caller) {
    return this.repo.find({ where: { clinicId: caller.clinicId } });
  }

  async setRole(caller: Caller, id: number, role: Role) {
    const { affected } = await this.repo.update({ id, clinicId: caller.clinicId }, { role });
    if ((affected ?? 0) === 0) throw new NotFoundException();
  }
}
