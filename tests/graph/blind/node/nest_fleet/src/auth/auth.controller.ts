import { Body, Controller, Post, UnauthorizedException } from "@nestjs/common";
import { JwtService } from "@nestjs/jwt";
import { InjectRepository } from "@nestjs/typeorm";
import * as bcrypt from "bcrypt";
import { Repository } from "typeorm";
import { CredentialsDto } from "../dto";
import { User } from "../entities";
import { Public } from "./decorators";

@Public()
@Controller("auth")
export class AuthController {
  constructor(@InjectRepository(User) private users: Repository<User>, private jwt: JwtService) {}

  @Post("signup")
  async signup(@Body() dto: CredentialsDto) {
    const user = await this.users.save({ email: dto.email, passwordHash: await bcrypt.hash(dto.password, 12) });
    return { id: user.id };
  }

  @Post("login")
  async login(@Body() dto: CredentialsDto) {
    const user = await this.users.findOneBy({ email: dto.email });
    if (!user || !(await bcrypt.compare(dto.password, user.passwordHash))) throw new UnauthorizedException();
    return { token: await this.jwt.signAsync({ sub: user.id, role: user.role }) };
  }
}
