import { Column, Entity, ManyToOne, PrimaryGeneratedColumn, Unique } from 'typeorm';

export enum Role { Patient = 'patient', Doctor = 'doctor', Admin = 'admin' }

@Entity()
export class User {
  @PrimaryGeneratedColumn() id: number;
  @Column({ unique: true }) email: string;
  @Column({ default: '' }) name: string;
  @Column({ select: false }) passwordHash: string;
  @Column({ type: 'enum', enum: Role, default: Role.Patient }) role: Role;
  @Column() clinicId: number;
}

@Entity()
@Unique(['doctorId', 'startsAt'])
export class Appointment {
  @PrimaryGeneratedColumn() id: number;
  @Column() clinicId: number;
  @Column() patientId: number;
  @Column() doctorId: number;
  @ManyToOne(() => User) doctor: User;
  @Column() startsAt: Date;
  @Column({ default: 'booked' }) status: string;
  @Column({ default: '' }) notes: string;
}
