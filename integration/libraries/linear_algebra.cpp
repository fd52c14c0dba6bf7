// GLM and Eigen, as Debian installs them, with other values on each thread.
#include <Eigen/Geometry>
#include <Eigen/LU>
#include <glm/geometric.hpp>
#include <glm/gtc/matrix_transform.hpp>
#include <gridtest/device.h>
#include <gtest/gtest.h>
#include <sstream>

namespace {

float own_angle() { return 0.1F * static_cast<float>(__gridtest_thread_index()); }

TEST(Glm, RotatesAndTranslates, .threads = 64) {
  const float angle = own_angle();
  const glm::mat4 moved = glm::translate(glm::mat4(1), glm::vec3(1, 2, 3));
  const glm::mat4 transform = glm::rotate(moved, angle, glm::vec3(0, 0, 5));
  const glm::vec4 point = transform * glm::vec4(2, 0, 0, 1);
  EXPECT_NEAR(point.x, 1 + 2 * std::cos(angle), 1e-5);
  EXPECT_NEAR(point.y, 2 + 2 * std::sin(angle), 1e-5);
  EXPECT_NEAR(glm::distance(glm::inverse(transform) * point, glm::vec4(2, 0, 0, 1)), 0, 1e-5);
}

TEST(Glm, CrossesAndMeasures) {
  EXPECT_EQ(glm::cross(glm::dvec3(1, 2, 3), glm::dvec3(4, 5, 6)), glm::dvec3(-3, 6, -3));
  EXPECT_FLOAT_EQ(glm::length(glm::vec3(2, 3, 6)), 7);
}

TEST(Eigen, Inverts, .threads = 64) {
  const double corner = 5.0 + own_angle();
  Eigen::Matrix3d matrix;
  matrix << corner, 1, 0, 1, 3, 1, 0, 1, 2;
  EXPECT_NEAR(matrix.determinant(), 5 * corner - 2, 1e-12);
  const Eigen::Vector3d solution = matrix.inverse() * Eigen::Vector3d(corner + 2, 10, 8);
  EXPECT_NEAR((solution - Eigen::Vector3d(1, 2, 3)).norm(), 0, 1e-12);
}

TEST(Eigen, RotatesByAQuaternion, .threads = 64) {
  const float angle = own_angle();
  const Eigen::Quaternionf turn(Eigen::AngleAxisf(angle, Eigen::Vector3f::UnitZ()));
  const Eigen::Vector3f point = turn * Eigen::Vector3f::UnitX();
  EXPECT_NEAR(point.x(), std::cos(angle), 1e-5);
  EXPECT_NEAR(point.y(), std::sin(angle), 1e-5);
}

TEST(Eigen, PrintsAMatrix) {
  Eigen::Matrix2i matrix;
  matrix << 1, -20, 300, 4;
  std::ostringstream text;
  text << matrix;
  EXPECT_EQ(text.str(), "  1 -20\n300   4");
}

} // namespace
