import { ForbiddenException, Injectable } from "@nestjs/common";
import { InjectRepository } from "@nestjs/typeorm";
import { Repository } from "typeorm";
import { VehicleDto } from "../dto";
import { Vehicle } from "../entities";

@Injectable()
export class VehiclesService {
  constructor(@InjectRepository(Vehicle) private readonly repo: Repository<Vehicle>) {}

  drivenBy(driverId: string) {
    return this.repo.find({ where: { driverId } });
  }

  async owned(id: string, userId: string) {
    const vehicle = await this.repo.findOneByOrFail({ id });
    if (vehicle.driverId !== userId) throw new ForbiddenException();
    return vehicle;
  }

  async record(id: string, userId: string, mileage: number) {
    await this.owned(id, userId);
    await this.repo.update(id, { mileage });
  }

  add(dto: VehicleDto) {
    return this.repo.save(this.repo.create(dto));
  }

  async retire(id: string) {
    await this.repo.delete(id);
  }
}
