import { Module } from "@nestjs/common";
import { APP_GUARD } from "@nestjs/core";
import { JwtModule } from "@nestjs/jwt";
import { TypeOrmModule } from "@nestjs/typeorm";
import { AuthController } from "./auth/auth.controller";
import { TokenGuard } from "./auth/guards";
import { User, Vehicle } from "./entities";
import { VehiclesController } from "./vehicles/vehicles.controller";
import { VehiclesService } from "./vehicles/vehicles.service";

@Module({
  imports: [
    TypeOrmModule.forRoot({ type: "postgres", url: process.env.DATABASE_URL, entities: [User, Vehicle] }),
    TypeOrmModule.forFeature([User, Vehicle]),
    JwtModule.register({ secret: process.env.JWT_SECRET, signOptions: { expiresIn: "1h" } }),
  ],
  controllers: [AuthController, VehiclesController],
  providers: [VehiclesService, { provide: APP_GUARD, useClass: TokenGuard }],
})
export class AppModule {}
