import { Column, Entity, ManyToOne, PrimaryGeneratedColumn } from 'typeorm';
import { User } from '../users/user.entity';

@Entity()
export class Course {
  @PrimaryGeneratedColumn() id: number;
  @Column() title: string;
  @Column() teacherId: number;
  @ManyToOne(() => User, { nullable: false }) teacher: User;
}
