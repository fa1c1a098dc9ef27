import { Column, Entity, PrimaryGeneratedColumn } from "typeorm";

export enum Role { Driver = "driver", Manager = "manager", Admin = "admin" }

@Entity("users")
export class User {
  @PrimaryGeneratedColumn("uuid") id: string;
  @Column({ unique: true }) email: string;
  @Column() passwordHash: string;
  @Column({ type: "enum", enum: Role, default: Role.Driver }) role: Role;
}

@Entity("vehicles")
export class Vehicle {
  @PrimaryGeneratedColumn("uuid") id: string;
  @Column({ unique: true }) plate: string;
  @Column({ default: 0 }) mileage: number;
  @Column("uuid") driverId: string;
}
