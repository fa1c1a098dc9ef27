import { Body, Controller, Delete, Get, Param, Patch, Post, UseGuards } from "@nestjs/common";
import { Caller, Claims, Roles } from "../auth/decorators";
import { RolesGuard } from "../auth/guards";
import { MileageDto, VehicleDto } from "../dto";
import { Role } from "../entities";
import { VehiclesService } from "./vehicles.service";

@UseGuards(RolesGuard)
@Controller("vehicles")
export class VehiclesController {
  constructor(private readonly vehicles: VehiclesService) {}

  @Get()
  list(@Caller() caller: Claims) {
    return this.vehicles.drivenBy(caller.sub);
  }

  @Get(":id")
  show(@Param("id") id: string, @Caller() caller: Claims) {
    return this.vehicles.owned(id, caller.sub);
  }

  @Patch(":id/mileage")
  record(@Param("id") id: string, @Body() dto: MileageDto, @Caller() caller: Claims) {
    return this.vehicles.record(id, caller.sub, dto.mileage);
  }

  @Post()
  @Roles(Role.Manager, Role.Admin)
  add(@Body() dto: VehicleDto) {
    return this.vehicles.add(dto);
  }

  @Delete(":id")
  @Roles(Role.Admin)
  retire(@Param("id") id: string) {
    return this.vehicles.retire(id);
  }
}
