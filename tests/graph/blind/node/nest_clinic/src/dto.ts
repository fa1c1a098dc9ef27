import { IsDateString, IsEmail, IsEnum, IsInt, IsOptional, IsString } from 'class-validator';
import { Role } from './entities';

export class LoginDto {
  @IsEmail() email: string;
  @IsString() password: string;
}
export class UpdateProfileDto {
  @IsOptional() @IsString() name?: string;
}
export class SetRoleDto {
  @IsEnum(Role) role: Role;
}
export class BookDto {
  @IsInt() doctorId: number;
  @IsDateString() startsAt: string;
}
export class NotesDto {
  @IsOptional() @IsString() notes?: string;
}
export class ListDto {
  @IsOptional() @IsString() status?: string;
  @IsOptional() @IsString() q?: string;
}
