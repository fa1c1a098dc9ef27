import { IsEmail, IsInt, IsString, IsUUID, Min, MinLength } from "class-validator";

export class CredentialsDto {
  @IsEmail() email: string;
  @IsString() @MinLength(10) password: string;
}

export class VehicleDto {
  @IsString() plate: string;
  @IsUUID() driverId: string;
}

export class MileageDto {
  @IsInt() @Min(0) mileage: number;
}
