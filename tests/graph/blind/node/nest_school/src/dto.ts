import { IsEmail, IsEnum, IsInt, IsString, Max, Min, MinLength } from 'class-validator';
import { Role } from './auth/decorators';

export class CredentialsDto {
  @IsEmail() email: string;
  @IsString() @MinLength(10) password: string;
}

export class RoleDto {
  @IsEnum(Role) role: Role;
}

export class CourseDto {
  @IsString() @MinLength(3) title: string;
}

export class EssayDto {
  @IsString() @MinLength(1) text: string;
}

export class GradeDto {
  @IsInt() @Min(0) @Max(100) grade: number;
}
